// `flattensor chat`: each line of standard input is a turn of one conversation.
import { createInterface } from 'node:readline';

import { printable } from '../errors.js';
import { loadLanguageModel } from '../llm/load.js';
import type { LanguageModel } from '../llm/model.js';
import type { Message } from '../llm/text/template.js';
import { init } from '../runtime/init.js';
import type { ChatCommand } from './arguments.js';
import { withAdviceForShell, withProgressBar } from './display.js';

/** The share of the context that a reply can count on, unless the last message alone leaves less. */
const REPLY_SHARE = 1 / 4;

const NOTES = {
  length: 'The reply was cut off at --max-tokens.',
  context: 'The reply was cut off, since the context is full.',
  interrupted: 'Interrupted.',
  forgotten: 'The earliest turns were dropped, to make room.',
};

const note = (name: keyof typeof NOTES): boolean => process.stderr.write(`${NOTES[name]}\n`);

/** Drops the oldest questions with their answers, until there is room for a reply. */
function makeRoom(model: LanguageModel, messages: Message[], maxTokens = Infinity): void {
  const room = model.context - Math.min(maxTokens, model.context * REPLY_SHARE);
  const [first, count] = [messages.findIndex(({ role }) => role === 'user'), messages.length];
  while (messages.length > first + 1 && model.tokenize(messages).length > room) messages.splice(first, 2);
  if (messages.length < count) note('forgotten');
}

/** Shows the reply as it comes, and gives as much of it as there was. */
async function reply(model: LanguageModel, messages: Message[], command: ChatCommand, signal: AbortSignal) {
  let content = '';
  let ending: keyof typeof NOTES | 'stop' | undefined;
  try {
    for await (const { text, finishReason } of model.generate(messages, { ...command.generating, signal })) {
      process.stdout.write(text.replaceAll(/[^\n\t]+/g, printable));
      content += text;
      ending = finishReason;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    ending = 'interrupted';
  }
  process.stdout.write('\n');
  if (ending && ending !== 'stop' && process.stdout.writable) note(ending);
  return content;
}

async function converse(command: ChatCommand): Promise<void> {
  const { stdin, stdout, stderr } = process;
  await init({ threads: command.threads });
  const model = await withProgressBar((onProgress) =>
    loadLanguageModel(command.source, { ...command.loading, onProgress }),
  );
  const messages: Message[] = command.system === undefined ? [] : [{ role: 'system', content: command.system }];
  const lines = createInterface({ input: stdin, output: stdin.isTTY ? stderr : undefined, crlfDelay: Infinity });
  let replying: AbortController | undefined;
  let isOpen = true;
  const prompt = (): void => {
    if (isOpen) lines.prompt();
  };
  // Only a terminal sends this. It ends the reply, or else the chat.
  lines.on('SIGINT', () => {
    if (replying) replying.abort();
    else lines.close();
  });
  lines.on('close', () => (isOpen = false));
  stdout.on('error', () => replying?.abort());
  try {
    prompt();
    for await (const line of lines) {
      if (line.trim() !== '') {
        messages.push({ role: 'user', content: line.replace(/^\ufeff/, '') });
        makeRoom(model, messages, command.generating.maxTokens);
        replying = new AbortController();
        messages.push({ role: 'assistant', content: await reply(model, messages, command, replying.signal) });
        replying = undefined;
      }
      if (!stdout.writable) break;
      prompt();
    }
  } finally {
    lines.close();
    stdin.destroy();
    // The shell's prompt would otherwise follow ours on its line.
    if (lines.terminal) stderr.write('\n');
  }
}

export const chat = (command: ChatCommand): Promise<void> => converse(command).catch(withAdviceForShell);
