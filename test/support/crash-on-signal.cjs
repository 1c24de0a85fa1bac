process.on("SIGUSR2", () => {
  throw new Error("a crash that a test has asked for");
});
