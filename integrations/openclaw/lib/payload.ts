/** The files in a reply that OpenClaw is about to send. */

export interface Payload {
  text?: string;
  mediaUrl?: string;
  mediaUrls?: string[];
  attachments?: unknown;
}

export function mediaOf({ mediaUrl, mediaUrls }: Payload): string[] {
  return [...new Set([mediaUrl ?? [], mediaUrls ?? []].flat())];
}

export function withMedia<T extends Payload>(payload: T, sources: string[]): T {
  // `attachments` describes the earlier list, by position.
  return { ...payload, mediaUrl: sources[0], mediaUrls: sources, attachments: undefined };
}
