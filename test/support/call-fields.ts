/** Every field of a call as plain data, whichever fields calls have. */
export const fieldsOf = (call) =>
  Object.fromEntries(
    Object.entries(call).map(([name, value]) => [
      name,
      name === "task" ? value.pid : name === "outer" ? value?.fn?.label : (value?.label ?? value?.text ?? value),
    ]),
  );
