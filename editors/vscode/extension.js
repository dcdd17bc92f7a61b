// Tells VS Code how to start kloupe's debug adapter. All the rest is in the adapter.
const vscode = require("vscode");

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("kloupe", {
      createDebugAdapterDescriptor: (session) =>
        new vscode.DebugAdapterExecutable(
          vscode.workspace.getConfiguration("kloupe").get("path", "kloupe"),
          ["dap"],
          { cwd: session.workspaceFolder?.uri.fsPath },
        ),
    }),
  );
};
