// Connects VS Code to the `abreast` command, which is both the language server and the debug adapter.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const LANGUAGE = "abreast";
const LOOPBACK = "127.0.0.1";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("abreast.restartServer", restartServer),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("abreast.path")) {
        await restartServer();
      }
    }),
    vscode.debug.registerDebugConfigurationProvider(LANGUAGE, { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory(LANGUAGE, { createDebugAdapterDescriptor }),
  );
  await restartServer();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
  client = undefined;
}

function command(): string {
  return vscode.workspace.getConfiguration(LANGUAGE).get("path", "abreast");
}

async function restartServer(): Promise<void> {
  await deactivate();
  const server = { command: command(), args: ["lsp"] };
  client = new LanguageClient(LANGUAGE, "Abreast", server, { documentSelector: [{ language: LANGUAGE }] });
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot run "${command()} lsp". Install Abreast, or set "abreast.path".`);
  }
}

/** With no launch.json, F5 runs the script that is being edited. */
function resolveDebugConfiguration(
  folder: vscode.WorkspaceFolder | undefined,
  configuration: vscode.DebugConfiguration,
): vscode.DebugConfiguration {
  const cwd = folder?.uri.fsPath ?? "${fileDirname}";
  if (configuration.request) {
    return { cwd, ...configuration };
  }
  return { ...configuration, type: LANGUAGE, request: "launch", name: "Run this script", program: "${file}", cwd };
}

/** A host that lets a debugger attach is its own debug adapter. */
function createDebugAdapterDescriptor({ configuration }: vscode.DebugSession): vscode.DebugAdapterDescriptor {
  if (configuration.request === "attach") {
    return new vscode.DebugAdapterServer(Number(configuration.port), LOOPBACK);
  }
  return new vscode.DebugAdapterExecutable(command(), ["debug"]);
}
