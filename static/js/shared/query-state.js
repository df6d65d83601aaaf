// A page's state, to and from its query string. A value's default tells its type, and is left out of the address.

/**
 * @template {Record<string, unknown>} State
 * @param {State} defaults @param {URLSearchParams} query
 * @param {string[]} [positional] lists in which an empty value counts
 * @returns {State}
 */
export function readState(defaults, query, positional = []) {
  const entries = Object.entries(defaults).map(([name, fallback]) => {
    if (positional.includes(name)) return [name, query.getAll(name)];
    const value = query.get(name);
    if (!value) return [name, fallback];
    if (Array.isArray(fallback)) return [name, query.getAll(name).filter(Boolean)];
    if (typeof fallback === "boolean") return [name, value === "true"];
    if (typeof fallback === "number") return [name, /^\d{1,9}$/.test(value) ? Number(value) : fallback];
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** @param {Record<string, unknown>} defaults @param {Record<string, unknown>} state */
export function changedFrom(defaults, state) {
  const query = new URLSearchParams();
  for (const [name, fallback] of Object.entries(defaults)) {
    const value = state[name];
    if (value === fallback || value === null) continue;
    for (const each of [value].flat()) query.append(name, String(each));
  }
  return query;
}

/** These three are legal in a query, and ids are far easier to read with them. @param {URLSearchParams} query */
export function readable(query) {
  return query.toString().replace(/%(3A|2F|40)/g, decodeURIComponent);
}

/** @type {(value?: string | null) => string | null} */
export const text = (value = null) => value;
/** @type {() => string[]} */
export const list = () => [];
