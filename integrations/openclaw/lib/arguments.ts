/**
 * Getting a model's arguments past OpenClaw, which checks them against the schema, to filecell,
 * which takes `file_path` for `path` and `"5"` for 5, and says what is wrong with the rest.
 */

export interface Schema {
  type?: string;
  enum?: unknown[];
  minimum?: number;
  minItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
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
  const missing = required.filter((name) => !(name in kept));
  if (missing.length === 0 && Object.keys(rest).length === 0) return kept;
  const fillers = Object.fromEntries(missing.map((name) => [name, filler(properties[name])]));
  return { ...kept, ...fillers, [UNCHECKED]: JSON.stringify({ rest, missing }) };
}

/** A value that passes OpenClaw's check, in place of a required one. `unpack` drops it. */
function filler(schema: Schema = {}): unknown {
  const { properties = {}, required = [] } = schema;
  if (schema.enum) return schema.enum[0];
  switch (schema.type) {
    case "array":
      return Array.from({ length: schema.minItems ?? 0 }, () => filler(schema.items));
    case "object":
      return Object.fromEntries(required.map((name) => [name, filler(properties[name])]));
    case "integer":
    case "number":
      return schema.minimum ?? 0;
    case "boolean":
      return false;
    default:
      return "-";
  }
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
