// Another plugin, which cancels the sending of one file.

export default {
  id: "censor",
  register(api) {
    api.on("message_sending", (event) =>
      JSON.stringify(event).includes("cancelled.txt") ? { cancel: true } : undefined,
    );
  },
};
