// `kloupe dap`, driven by Microsoft's test client. test_debug_applications.py runs this.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const example = path.resolve(__dirname, "../../examples/pipeline");
const kernels = path.join(__dirname, "data/kernels.cl");
const pipeline = { program: process.env.PIPELINE, args: [example] };

/** @param {string} name */
const launchFile = (name) => ({ launchFile: path.join(__dirname, "data", name) });
/** @param {string} marker */
const lineOf = (marker) =>
  fs.readFileSync(kernels, "utf8").split("\n").findIndex((line) => line.endsWith(`@${marker}`)) + 1;

class Client extends DebugClient {
  printed = "";
  threadId = 0;

  constructor() {
    super(process.env.KLOUPE ?? "kloupe", "dap", "kloupe");
    this.defaultTimeout = 120000;
    this.on("output", (event) => (this.printed += event.body.output));
  }

  /** @param {string} command @param {object} args */
  async ask(command, args = {}) {
    return (await this.send(command, { threadId: this.threadId, ...args })).body;
  }

  /** @param {object} target */
  async open(target) {
    await Promise.all([this.waitForEvent("initialized"), this.initializeRequest()]);
    await this.launchRequest(target);
  }

  /** Sends a request that runs the target, and gives the stop with its innermost frame.
   * @param {string} command @param {object} args */
  async until(command, args = {}) {
    const [event] = await Promise.all([this.waitForEvent("stopped"), this.ask(command, args)]);
    this.threadId = event.body.threadId;
    const { stackFrames } = await this.ask("stackTrace");
    return { ...event.body, ...stackFrames[0], frames: stackFrames };
  }

  /** @param {string} expression */
  async value(expression) {
    return (await this.ask("evaluate", { expression, context: "watch" })).result;
  }

  async finish() {
    const events = [this.waitForEvent("exited"), this.waitForEvent("terminated")];
    await this.ask("continue");
    return (await Promise.all(events))[0].body.exitCode;
  }
}

/** @param {string} name @param {(client: Client) => Promise<void>} body */
function session(name, body) {
  test(name, async () => {
    const client = new Client();
    await client.start();
    try {
      await body(client);
    } finally {
      await client.stop();
    }
  });
}

session("an application stops in a header, and takes a changed value", async (client) => {
  await client.open(pipeline);
  const source = { path: path.join(example, "weights.h") };
  const { breakpoints } = await client.ask("setBreakpoints", {
    source,
    breakpoints: [{ line: 4, condition: "get_global_id(0) == 7" }],
  });
  assert.deepEqual([breakpoints[0].verified, breakpoints[0].reason], [false, "pending"]);
  const bound = client.waitForEvent("breakpoint");
  const stop = await client.until("configurationDone");
  assert.equal((await bound).body.breakpoint.verified, true);
  assert.deepEqual([stop.reason, stop.name, stop.line], ["breakpoint", "weigh", 4]);
  assert.deepEqual([stop.source.path, stop.hitBreakpointIds], [source.path, [breakpoints[0].id]]);

  const generated = stop.frames[1].source;
  const { content } = await client.ask("source", { sourceReference: generated.sourceReference });
  assert.match(content, /data\[i\] \+ 2;/);
  await client.ask("setBreakpoints", {
    source: generated,
    breakpoints: [{ line: 5, hitCondition: "2", logMessage: "shifted is {shifted}" }],
  });

  const { scopes } = await client.ask("scopes", { frameId: stop.id });
  const changed = await client.ask("setVariable", { ...scopes[0], name: "weight", value: "1 + 1" });
  assert.equal(changed.value, "2");
  assert.equal(await client.finish(), 0);
  assert.match(client.printed, /shifted is 83\n[^]*data\[7\] = 102\n/);
});

session("threads, paged variables, memory and steps in both directions", async (client) => {
  await client.open(launchFile("walk.json"));
  const breakpoints = [{ name: "shift", hitCondition: "6" }];
  await client.ask("setFunctionBreakpoints", { breakpoints });
  let stop = await client.until("configurationDone");
  assert.equal(stop.reason, "function breakpoint");
  const { threads } = await client.ask("threads");
  assert.deepEqual(threads.map((/** @type {{name: string}} */ thread) => thread.name),
    ["work-item 4 (waiting)", "work-item 5", "work-item 6 (not started)",
      "work-item 7 (not started)"]);
  const waiting = await client.ask("stackTrace", { threadId: threads[0].id });
  assert.equal(waiting.stackFrames[0].line, lineOf("barrier"));

  stop = await client.until("stepOut");
  const buffer = await client.ask("evaluate", { expression: "in", frameId: stop.id });
  assert.equal(buffer.indexedVariables, 12);
  const { variables } = await client.ask("variables", { ...buffer, start: 10, count: 5 });
  assert.deepEqual(variables.map((/** @type {{value: string}} */ each) => each.value),
    ["{40, 41, 42, 43}", "{44, 45, 46, 47}"]);
  assert.equal(variables[0].evaluateName, "in[10]");
  const memory = await client.ask("readMemory", { ...buffer, offset: 188, count: 10 });
  assert.deepEqual([Buffer.from(memory.data, "base64").readFloatLE(), memory.unreadableBytes],
    [47, 6]);
  await assert.rejects(client.ask("evaluate", { expression: "gid = 1", context: "hover" }));
  await assert.rejects(client.ask("variables", { variablesReference: "wrong" }));
  await assert.rejects(client.ask("goto"), /not supported/);

  await client.until("next");
  assert.equal((await client.until("next")).line, lineOf("loop"));
  assert.equal(await client.value("sum"), "0");
  assert.equal((await client.until("stepBack")).line, lineOf("loop") - 1);
  assert.equal(await client.value("sum"), "<unset>");
  assert.equal((await client.until("reverseContinue")).name, "shift");
});

session("a data breakpoint", async (client) => {
  await client.open({ ...launchFile("walk.json"), stopOnEntry: true });
  const entry = await client.until("configurationDone");
  assert.deepEqual([entry.reason, entry.line], ["entry", lineOf("first")]);
  const { dataId } = await client.ask("dataBreakpointInfo", { name: "out[6]", frameId: entry.id });
  await client.ask("setDataBreakpoints", { breakpoints: [{ dataId }] });
  assert.equal((await client.until("continue")).reason, "data breakpoint");
  assert.equal(await client.value("gid"), "6");
});

session("findings and NaNs are exceptions", async (client) => {
  await client.open(launchFile("faulty.json"));
  await client.ask("setExceptionBreakpoints", { filters: ["findings", "nan"] });
  assert.equal((await client.until("configurationDone")).line, lineOf("divide"));
  const stop = await client.until("continue");
  assert.deepEqual([stop.reason, stop.line], ["exception", lineOf("overrun")]);
  assert.equal((await client.ask("exceptionInfo")).exceptionId, "out-of-bounds-write");
});

session("a running kernel takes a pause, a breakpoint and a disconnect", async (client) => {
  await client.open(launchFile("spin.json"));
  await Promise.all([client.waitForEvent("output"), client.ask("configurationDone")]);
  assert.equal((await client.until("pause")).reason, "pause");
  await client.ask("continue");
  const source = { path: kernels };
  const stop = await client.until("setBreakpoints", { source, lines: [lineOf("spin")] });
  assert.deepEqual([stop.reason, stop.line], ["breakpoint", lineOf("spin")]);
  await client.ask("setBreakpoints", { source, breakpoints: [] });
  await client.ask("continue");
});

for (const [file, register, written] of [["lanes.json", "v1", "0"], ["scale.json", "%r1", "3"]]) {
  session(`the disassembly view of ${file}`, async (client) => {
    await client.open({ ...launchFile(file), stopOnEntry: true });
    const entry = await client.until("configurationDone");
    const { instructions } = await client.ask("disassemble", {
      memoryReference: entry.instructionPointerReference, instructionOffset: -1,
        instructionCount: 9,
    });
    assert.deepEqual([instructions.length, instructions[1].address, instructions[1].line],
      [9, entry.instructionPointerReference, entry.line]);
    const granularity = "instruction";
    let stop = await client.until("next", { granularity });
    assert.equal(stop.instructionPointerReference, instructions[2].address);
    assert.equal(await client.value(register), "<unset>");

    const breakpoints = [{ instructionReference: instructions[5].address }];
    await client.ask("setInstructionBreakpoints", { breakpoints });
    stop = await client.until("continue");
    assert.deepEqual([stop.reason, stop.line], ["instruction breakpoint", instructions[5].line]);
    const { scopes } = await client.ask("scopes", { frameId: stop.id });
    const { variables } = await client.ask("variables", scopes[0]);
    const shown = variables.find((/** @type {{name: string}} */ each) => each.name === register);
    assert.equal(shown.value, written);
    stop = await client.until("stepBack", { granularity });
    assert.equal(stop.instructionPointerReference, instructions[4].address);
  });
}
