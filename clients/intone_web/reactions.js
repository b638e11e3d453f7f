// How the demonstration's head unit responds to each driver state. The service decides the state.

const USUAL = {
  prompt: "In 400 metres, turn right onto Harbour Road. This is the fastest way.",
  manner: "Usual prompts",
  quietRoute: false,
  holdsNotifications: false,
  music: "Your drive mix",
  light: ["Daylight white", "#8ea2c8"],
};
const CALMING = {
  manner: "Calm, short prompts",
  quietRoute: true,
  holdsNotifications: true,
  music: "Slow piano, low",
  light: ["Soft blue", "#3f8cff"],
};
const REACTIONS = new Map([
  ["anger", { ...CALMING, prompt: "No rush. I found a quieter road, and your messages can wait." }],
  ["disgust", { ...CALMING, prompt: "Let’s leave this traffic behind. Your messages can wait." }],
  [
    "fear",
    {
      ...CALMING,
      prompt: "Take your time. There is a safe place to stop in one kilometre.",
      manner: "Reassuring prompts",
      music: "Paused",
      light: ["Warm amber", "#ffa94d"],
    },
  ],
  [
    "sadness",
    {
      prompt: "Turn right soon. Would you like to call someone, or take a break?",
      manner: "Gentle prompts",
      music: "Warm acoustic",
      light: ["Warm amber", "#ffa94d"],
    },
  ],
  [
    "happiness",
    {
      prompt: "Right turn coming up. Clear roads ahead: enjoy the drive!",
      manner: "Lively prompts",
      music: "Feel-good hits",
      light: ["Sunset pink", "#ff7ab8"],
    },
  ],
]);

export const reactionTo = (label) => ({ ...USUAL, ...REACTIONS.get(label) });
