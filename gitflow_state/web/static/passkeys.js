// Making a passkey, and signing a gate with one.

import { banner, post } from "./page.js";

const P256 = -7;
const text = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));
const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const random = () => crypto.getRandomValues(new Uint8Array(32));

function refused(error) {
  throw new Error(`The passkey gave no answer, so nothing was done. ${error.message}`);
}

export async function touchFor(gate) {
  const { challenge, credentials } = await post("challenge", gate);
  const publicKey = {
    challenge: bytes(challenge),
    allowCredentials: credentials.map((id) => ({ type: "public-key", id: bytes(id) })),
    userVerification: "required",
  };
  const { rawId, response } = await navigator.credentials.get({ publicKey }).catch(refused);
  return {
    credential: text(rawId),
    authenticatorData: text(response.authenticatorData),
    clientData: text(response.clientDataJSON),
    signature: text(response.signature),
  };
}

export async function enrol(name) {
  const publicKey = {
    rp: { name: "git workflow" },
    user: { id: random(), name, displayName: `${name} (git workflow)` },
    challenge: random(),
    pubKeyCredParams: [{ type: "public-key", alg: P256 }],
    authenticatorSelection: { userVerification: "required" },
  };
  const { rawId, response } = await navigator.credentials.create({ publicKey }).catch(refused);
  const key = { name, credential: text(rawId), publicKey: text(response.getPublicKey()) };
  const { fingerprint } = await post("fingerprint", key);
  banner("said", `Now answer y in your terminal, if it shows ${fingerprint}`);
  return post("enrol", key).finally(() => banner("said", ""));
}
