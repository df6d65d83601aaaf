// An OpenID Connect provider for the tests. Anyone logs in by naming a subject, whose claims PUT /users/SUBJECT sets.
// Claims are served as user info, and with --claims-in-id-token in the ID token too.
// With --post-only it takes a client's secret only in the form. With --post-only-unannounced it does not say so.

import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><title>Provider</title>
<form method="post"><input name="sub"><button>Log in</button><button name="deny">Deny</button></form>`;

const takesOnlyPost = process.argv.some((flag) => flag.startsWith("--post-only"));
const users = new Map();
const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  claims: { openid: ["sub"], email: ["email"], profile: ["preferred_username", "groups", "realm", "hasgroups"] },
  clientAuthMethods: ["client_secret_post", ...(process.argv.includes("--post-only") ? [] : ["client_secret_basic"])],
  clientDefaults: { token_endpoint_auth_method: takesOnlyPost ? "client_secret_post" : "client_secret_basic" },
  conformIdTokenClaims: !process.argv.includes("--claims-in-id-token"),
  features: { devInteractions: { enabled: false }, registration: { enabled: true } },
  findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...users.get(sub) }) }),
  pkce: { required: () => true },
});
const serveProtocol = provider.callback();

async function finishLogin(request, response) {
  const form = new URLSearchParams(await text(request));
  if (form.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const { params } = await provider.interactionDetails(request, response);
  const accountId = form.get("sub");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

server.on("request", async (request, response) => {
  const [, route, name] = request.url.split("/");
  if (route === "users") {
    users.set(name, await json(request));
    response.end();
  } else if (route === "token" && takesOnlyPost && request.headers.authorization) {
    // The package would take either way from any client that has a secret.
    response.writeHead(401, { "Content-Type": "application/json" }).end('{"error": "invalid_client"}');
  } else if (route !== "interaction") {
    serveProtocol(request, response);
  } else if (request.method === "POST") {
    await finishLogin(request, response);
  } else {
    response.setHeader("Content-Type", "text/html").end(LOGIN_PAGE);
  }
});
console.log(`The provider is at ${issuer}/`);
