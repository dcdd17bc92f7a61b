// Tells VS Code how to start kloupe's debug adapter. All the rest is in the adapter.
const { spawnSync } = require("node:child_process");
const vscode = require("vscode");

/** @param {vscode.DebugSession} session */
function createDebugAdapterDescriptor(session) {
  const program = vscode.workspace.getConfiguration("kloupe").get("path", "kloupe");
  const cwd = session.workspaceFolder?.uri.fsPath;
  // An editor often has another PATH than the terminal, and would not say what it missed.
  if (spawnSync(program, ["--version"], { cwd }).error)
    throw new Error(`Cannot run "${program}". Set kloupe.path to the full path of kloupe.`);
  return new vscode.DebugAdapterExecutable(program, ["dap"], { cwd });
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("kloupe", { createDebugAdapterDescriptor }),
  );
};
