// URLs under the site's root, and calls to its API.

/** @typedef {string | number | boolean | null | undefined} Value */
/** @typedef {Record<string, Value | readonly Value[]> | URLSearchParams} Params */

/** A failed request. `status` is 0 when the server was not reached. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {any} body the reply's JSON, or null
   */
  constructor(status, body) {
    const fallback = status ? `The server answered with status ${status}.` : "The server could not be reached.";
    super(typeof body?.message === "string" ? body.message : fallback);
    this.name = "ApiError";
    this.status = status;
    this.body = body;
  }
}

/**
 * Array values repeat their name; null and undefined are left out.
 * @param {string} path
 * @param {Params} [params]
 * @returns {string}
 */
export function siteUrl(path, params = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of params instanceof URLSearchParams ? params : Object.entries(params)) {
    for (const value of [values].flat()) {
      if (value !== null && value !== undefined) query.append(name, String(value));
    }
  }
  const text = query.toString();
  return (document.body.dataset.root ?? "/") + path.replace(/^\/+/, "") + (text && `?${text}`);
}

/**
 * @param {string} path under api/v1/
 * @param {Params} [params]
 * @returns {string}
 */
export function apiUrl(path, params) {
  return siteUrl(`api/v1/${path.replace(/^\/+/, "")}`, params);
}

/** What a request that changes something must carry when it rides on a login. @returns {Record<string, string>} */
export function csrfHeaders() {
  // The cookie rather than a copy in the page: a login in another tab changes it.
  const token = /(?:^|; )csrftoken=(\w+)/.exec(document.cookie)?.[1];
  return token ? { "X-CSRFToken": token } : {};
}

/** Go to the login page, which comes back here. */
export function logInAgain() {
  location.assign(siteUrl("login", { next: location.pathname + location.search + location.hash }));
}

/**
 * fetch(), for this server: it sends the CSRF token, and leads to the login page once the login has ended.
 * @param {string} url
 * @param {RequestInit & {headers?: Record<string, string>}} [options]
 * @returns {Promise<Response>}
 */
export async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { ...(options.method && csrfHeaders()), ...options.headers } });
  if (response.status === 401 || (response.redirected && new URL(response.url).pathname === siteUrl("login"))) {
    logInAgain();
    // The page is leaving. An answer would only make it flash an error.
    return new Promise(() => {});
  }
  return response;
}

/**
 * Throws an ApiError, or the signal's own AbortError once it is aborted.
 * @param {string} path under api/v1/
 * @param {Params} [params]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function getJson(path, params, signal) {
  const response = await request(apiUrl(path, params), { signal }).catch(() => null);
  const body = (await response?.json().catch(() => null)) ?? null;
  signal?.throwIfAborted();
  if (!response?.ok || body === null) throw new ApiError(response?.status ?? 0, body);
  return body;
}
