// Heimdall for OpenCode, which has no command hooks: each event goes to heimdall-hook as a hook's payload.
// It throws only to deny a call. If Heimdall is moved or removed, it does nothing.
import { spawn } from "node:child_process";

const COMMAND = [];
const TOOLS = [];
const WAIT_SECONDS = 0;
const ANSWER_SECONDS = 10;

function ask(payload, waitSeconds = 0) {
  return new Promise((resolve) => {
    const [program, ...words] = waitSeconds ? [...COMMAND, "--wait", String(waitSeconds)] : COMMAND;
    const hook = spawn(program, words, { stdio: ["pipe", "pipe", "ignore"] });
    const chunks = [];
    const finish = () => {
      clearTimeout(timer);
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()) ?? {});
      } catch {
        resolve({});
      }
    };
    const timer = setTimeout(() => (hook.kill("SIGKILL"), finish()), (waitSeconds + ANSWER_SECONDS) * 1000);
    hook.on("error", finish).on("close", finish);
    hook.stdout.on("data", (chunk) => chunks.push(chunk));
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => ({}));
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext ?? "";

class Denial extends Error {}

export const Heimdall = async ({ directory, client }) => {
  const sessions = new Map();
  const saidBeforeCall = new Map();

  async function send(session, name, fields = {}, waitSeconds = 0) {
    const { root } = session;
    const helper = root === session ? {} : { agent_id: session.id, agent_type: session.agent ?? "general" };
    const common = { hook_event_name: name, session_id: root.id, cwd: session.folder, prompt_id: root.turn };
    const answer = await ask({ ...common, ...helper, ...fields }, waitSeconds);
    if (answer.systemMessage) {
      const body = { message: answer.systemMessage, variant: "warning" };
      Promise.resolve().then(() => client.tui.showToast({ body })).catch(() => {});
    }
    return answer;
  }

  // The host does not wait for `event` handlers, so a session's own events keep their order here.
  const inTurn = (session, work) => (session.queue = session.queue.then(work).catch(() => {}));

  function start(session, source) {
    if (session.root !== session) return inTurn(session, () => send(session, "SubagentStart"));
    return inTurn(session, async () => {
      session.context = contextOf(await send(session, "SessionStart", { source }));
    });
  }

  // A session that is resumed has no event of its own.
  function sessionOf(id, info) {
    if (!sessions.has(id)) {
      const session = { id, folder: info?.directory ?? directory, agent: info?.agent, tokens: new Map() };
      session.queue = Promise.resolve();
      sessions.set(id, session);
      session.root = info?.parentID ? sessionOf(info.parentID).root : session;
      start(session, info ? "startup" : "resume");
    }
    return sessions.get(id);
  }

  function stop(session) {
    const tokens = [...session.tokens.values()].reduce((sum, count) => sum + count, 0);
    const fields = { prompt_id: session.turn, last_assistant_message: session.reply, tokens_used: tokens || undefined };
    session.isBusy = false;
    return inTurn(session, () => send(session, session.root === session ? "Stop" : "SubagentStop", fields));
  }

  function end(session) {
    sessions.delete(session.id);
    return session.root === session ? inTurn(session, () => send(session, "SessionEnd")) : session.queue;
  }

  function call(input, args) {
    const session = sessionOf(input.sessionID);
    const folder = args?.workdir && (args.workdir.startsWith("/") ? args.workdir : `${session.folder}/${args.workdir}`);
    return [session, { tool_name: input.tool, tool_input: args, tool_use_id: input.callID, cwd: folder || session.folder }];
  }

  const handlers = {
    async event({ event: { type, properties } }) {
      const { info } = properties ?? {};
      const session = sessions.get(properties?.sessionID ?? info?.sessionID ?? info?.id);
      if (type === "session.created") await sessionOf(info.id, info).queue;
      else if (!session) return;
      else if (type === "session.idle") await stop(session);
      else if (type === "session.compacted" && session.root === session) await start(session, "compact");
      else if (type === "session.deleted") await end(session);
      else if (type === "message.updated" && info.tokens && session.isBusy) {
        if (info.summary === true) session.summary = info.id;
        const { input = 0, output = 0, cache } = info.tokens;
        session.tokens.set(info.id, input + output + (cache?.read ?? 0) + (cache?.write ?? 0));
      }
    },

    async "experimental.chat.system.transform"(input, output) {
      const session = input.sessionID && sessionOf(input.sessionID);
      await session?.queue;
      if (session?.context) output.system.push(session.context);
    },

    async "chat.message"(input, output) {
      const session = sessionOf(input.sessionID);
      if (session.root !== session) return;
      if (!session.isBusy) Object.assign(session, { isBusy: true, turn: output.message.id, reply: "", tokens: new Map() });
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = contextOf((await inTurn(session, () => send(session, "UserPromptSubmit", { prompt }))) ?? {});
      // Parts are shown in the order of their ids.
      const id = `${output.parts.at(-1)?.id ?? `prt_${output.message.id.slice(4)}`}h`;
      if (text) output.parts.push({ id, sessionID: session.id, messageID: output.message.id, type: "text", text, synthetic: true });
    },

    async "experimental.text.complete"(input, output) {
      const session = sessionOf(input.sessionID);
      // What a compaction writes is no reply.
      if (!session.summary || session.summary !== input.messageID) session.reply = output.text;
    },

    async "tool.execute.before"(input, output) {
      if (!TOOLS.includes(input.tool)) return;
      const [session, fields] = call(input, output.args);
      await session.queue;
      const answer = await send(session, "PreToolUse", fields, WAIT_SECONDS);
      if (answer.decision === "block") throw new Denial(answer.reason);
      if (contextOf(answer)) saidBeforeCall.set(input.callID, contextOf(answer));
    },

    async "tool.execute.after"(input, output) {
      const said = [saidBeforeCall.get(input.callID)];
      saidBeforeCall.delete(input.callID);
      if (input.tool === "bash") {
        const [session, fields] = call(input, input.args);
        const ending = { exit_code: output.metadata?.exit, tool_response: output.output };
        said.push(contextOf(await send(session, "PostToolUse", { ...fields, ...ending })));
      }
      for (const text of said.filter(Boolean)) output.output += `\n\n${text}`;
    },

    async dispose() {
      await Promise.all([...sessions.values()].map(end));
    },
  };

  const harmless = (handler) => (...given) =>
    handler(...given).catch((error) => {
      if (error instanceof Denial) throw error;
    });
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, harmless(handler)]));
};
