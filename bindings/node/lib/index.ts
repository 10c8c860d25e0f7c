/** File tools for AI agents that cannot leave their workspace and fail honestly. */

export { type Attachment, DeliveryError, type OnAttachment } from "./attachments.js";
export {
  type Component,
  Host,
  type HostOptions,
  type Limits,
  type WorkspaceOptions,
} from "./host.js";
export {
  type Content,
  type Effect,
  type OutboxPage,
  type QueuedAttachment,
  type Receipt,
  type Reply,
  ToolError,
  type ToolInfo,
  textOf,
  type Upload,
} from "./results.js";
export { type CallOptions, type Source, Workspace } from "./workspace.js";
