/**
 * Getting a model's arguments past OpenClaw, which checks them against the schema, to filecell,
 * which takes `file_path` for `path` and `"5"` for 5, and says what is wrong with the rest.
 */

export interface Schema {
  properties?: Record<string, { type?: unknown; enum?: unknown }>;
  required?: string[];
}

type Arguments = Record<string, unknown>;

/** The argument that carries, as JSON, whatever OpenClaw might refuse. */
const UNCHECKED = "filecell_unchecked";

/** Plain strings, such as paths, stay where they are, for other plugins' policies to see. */
export function pack(args: unknown, { properties = {}, required = [] }: Schema): Arguments {
  const given = Object.entries(asObject(args));
  const fits = ([name, value]: [string, unknown]): boolean =>
    typeof value === "string" && properties[name]?.type === "string" && !properties[name].enum;
  const kept = Object.fromEntries(given.filter(fits));
  const rest = Object.fromEntries(given.filter((entry) => !fits(entry)));
  // Every required argument of these tools is a string.
  const missing = required.filter((name) => !(name in kept));
  if (missing.length === 0 && Object.keys(rest).length === 0) return kept;
  const fillers = Object.fromEntries(missing.map((name) => [name, "-"]));
  return { ...kept, ...fillers, [UNCHECKED]: JSON.stringify({ rest, missing }) };
}

export function unpack(packed: unknown): Arguments {
  const { [UNCHECKED]: unchecked, ...kept } = isObject(packed) ? packed : {};
  if (typeof unchecked !== "string") return kept;
  const { rest, missing }: { rest: Arguments; missing: string[] } = JSON.parse(unchecked);
  for (const name of missing) delete kept[name];
  return { ...kept, ...rest };
}

export function isObject(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Some models send the arguments as a string of JSON. */
function asObject(args: unknown): Arguments {
  try {
    const value = typeof args === "string" ? JSON.parse(args) : args;
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
