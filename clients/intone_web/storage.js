// What the browser remembers. Where it forbids storage, values last until the page closes.

function store(name) {
  const fallback = new Map();
  return {
    get(key) {
      try {
        return fallback.get(key) ?? JSON.parse(window[name].getItem(`intone.${key}`));
      } catch {
        return null;
      }
    },
    set(key, value) {
      try {
        fallback.delete(key);
        window[name].setItem(`intone.${key}`, JSON.stringify(value));
      } catch {
        fallback.set(key, value);
      }
    },
  };
}

export const tab = store("sessionStorage");
const browser = store("localStorage");

/** Kept by fingerprint, so that a profile never reaches another model, or a retrained one. */
export const profiles = {
  get: (model) => (model.takes_profiles ? browser.get(`profile.${model.fingerprint}`) : null),
  set: (model, profile) => browser.set(`profile.${model.fingerprint}`, profile),
};
