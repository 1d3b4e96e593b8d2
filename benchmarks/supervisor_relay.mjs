// The least that a Node supervisor does: start the command and pipe both ways.
import { spawn } from "node:child_process";

const [command, ...rest] = process.argv.slice(2);
const child = spawn(command, rest, { stdio: ["pipe", "pipe", "inherit"] });
process.stdin.pipe(child.stdin);
child.stdout.pipe(process.stdout);
