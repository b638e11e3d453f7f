import { Problem } from "./problems.js";
import { tab } from "./storage.js";

export const listModels = () => request("v1/models");

export const analyzeFile = (model, file, signal) => upload("v1/analyze", model, [file], signal);

export const makeProfile = (model, files, signal) => upload("v1/profiles", model, files, signal);

function upload(path, model, files, signal) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  const query = new URLSearchParams({ model: model.name });
  return request(`${path}?${query}`, { method: "POST", body, signal });
}

async function request(url, options = {}) {
  const key = tab.get("key");
  const keyBytes = String.fromCharCode(...new TextEncoder().encode(key ?? "")); // as UTF-8
  const headers = key ? { Authorization: `Bearer ${keyBytes}` } : {};
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Problem("unreachable");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Problem(key ? "wrongKey" : "missingKey");
  const fromProxy = { message: `The answer was HTTP ${response.status} ${response.statusText}` };
  throw Problem.refusal(await response.json().catch(() => fromProxy));
}
