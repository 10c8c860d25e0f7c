/** The addon, from the package for this platform. Its promises give an outcome in JSON. */

import { createRequire } from "node:module";

export interface Host {
  workspace(path: string, options: string): Workspace;
  close(): Promise<void>;
}

export interface Workspace {
  name(): string;
  tools(): string;
  call(caller: string, tool: string, args: string, task: Task): Promise<string>;
  outbox(request: string): Promise<string>;
  ingest(caller: string, name: string, upload: Upload, task: Task): Promise<string>;
}

export interface Task {
  cancel(): void;
}

export interface Upload {
  /** False if the ingest has ended, and takes no more. */
  write(chunk: Uint8Array): Promise<boolean>;
  end(): void;
}

export interface PendingDelivery {
  succeed(isQueued: boolean): void;
  fail(reason: string | null, retryable: boolean): void;
}

export type Deliver = (description: string, data: Buffer, pending: PendingDelivery) => void;

interface Addon {
  openHost(options: string, deliver?: Deliver): Promise<Host>;
  openHostSync(options: string, deliver?: Deliver): Host;
  runCommandLine(args: string[]): number;
  Task: new () => Task;
  Upload: new () => Upload;
}

function load(): Addon {
  const name = `filecell-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url)(name);
  } catch (cause) {
    throw new Error(
      `filecell cannot load ${name}. Install that package beside filecell; there is one for ` +
        "Linux with glibc and for macOS, each on x64 and arm64.",
      { cause },
    );
  }
}

export const addon: Addon = load();
