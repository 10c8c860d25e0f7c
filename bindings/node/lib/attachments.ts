/** Handing attachments to the gateway's callback. */

import type { Deliver } from "./native.js";

/** A file on its way out. */
export interface Attachment {
  /** A UUID, new for each attempt. */
  id: string;
  name: string;
  mediaType: string;
  data: Buffer;
  sha256: string;
  /** The reference that the model gave. Check that this caller may send there. */
  target: string | null;
  workspace: string;
  caller: string;
  /** The same whenever the same caller sends the same file to the same target. */
  idempotencyKey: string;
}

/** By returning, it says that the file was delivered, unless it gives "queued". */
export type OnAttachment = (attachment: Attachment) => unknown;

/** Throw this from `onAttachment` to tell the model why a file was not sent. */
export class DeliveryError extends Error {
  override readonly name = "DeliveryError";
  readonly retryable: boolean;

  constructor(reason: string, options: ErrorOptions & { retryable?: boolean } = {}) {
    super(reason, options);
    this.retryable = Boolean(options.retryable);
  }
}

/** @internal */
export function deliverTo(callback: OnAttachment): Deliver {
  return async (description, data, pending) => {
    const { media_type, idempotency_key, ...rest } = JSON.parse(description);
    const attachment = { ...rest, data, mediaType: media_type, idempotencyKey: idempotency_key };
    try {
      pending.succeed((await callback(attachment)) === "queued");
    } catch (error) {
      if (error instanceof DeliveryError) return pending.fail(error.message, error.retryable);
      // Its text may hold a token or an address, so it goes to the log and not to the model.
      pending.fail(null, false);
      console.error("filecell: onAttachment failed:", error);
    }
  };
}
