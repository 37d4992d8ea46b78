import type { Message } from 'flattensor/llm';

import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, create, onClick, onSubmit, part, reveal } from '../shared/dom.js';
import { counted } from '../shared/format.js';
import type { Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import type { Api, Reply } from './worker.js';

const ENDINGS = {
  stop: '',
  length: 'The reply was cut off at the most tokens.',
  context: 'The reply was cut off, since the context is full. Start a new chat.',
  stopped: 'Stopped.',
};

const field = byId('message', HTMLTextAreaElement);
const turns = part('turns');
const status = new Status('reply-status');
let worker: Remote<Api> | undefined;
let messages: Message[] = [];
let isReplying = false;

const numberIn = (id: string) => byId(id, HTMLInputElement).valueAsNumber;
const speedOf = ({ tokens, tokensPerSecond }: Reply) =>
  `${counted(tokens, 'token')}${tokens > 1 ? `, ${tokensPerSecond.toFixed(1)} a second` : ''}.`;

function setReplying(isOn: boolean): void {
  isReplying = isOn;
  const [shown, hidden] = isOn ? [part('stop'), part('send')] : [part('send'), part('stop')];
  shown.hidden = false;
  // A hidden button would drop the keyboard's focus.
  if (document.activeElement === hidden) shown.focus();
  hidden.hidden = true;
}

/** Follows the reply as it grows, unless the reader has scrolled back. */
function showReply(bubble: HTMLElement, text: string): void {
  const isAtEnd = turns.scrollHeight - turns.scrollTop - turns.clientHeight < 40;
  bubble.textContent = text;
  if (isAtEnd) turns.scrollTop = turns.scrollHeight;
}

async function converse(content: string, signal: AbortSignal): Promise<string> {
  if (!worker) throw new Error('load a model first');
  const asked = [...messages, { role: 'user', content }];
  const [question, answer] = [create('li', 'user', content), create('li', 'assistant')];
  turns.append(question, answer);
  turns.scrollTop = turns.scrollHeight;
  reveal(part('composer'));
  field.value = '';
  setReplying(true);
  status.say('Reading…');
  let last: Reply = { text: '', tokens: 0, tokensPerSecond: 0 };
  try {
    const request = { messages: asked, temperature: numberIn('temperature'), maxTokens: numberIn('tokens') };
    await worker.call('reply', request, (reply) => {
      if (signal.aborted) return;
      showReply(answer, (last = reply).text);
      status.say(speedOf(reply));
    });
  } catch (error) {
    for (const bubble of [question, answer]) bubble.remove();
    field.value ||= content;
    throw error;
  } finally {
    if (!signal.aborted) setReplying(false);
  }
  if (!signal.aborted) messages = [...asked, { role: 'assistant', content: last.text }];
  return `${speedOf(last)} ${ENDINGS[last.finishReason ?? 'stopped']}`;
}

function send(): void {
  if (isReplying || !field.value.trim()) return;
  status.attempt({ what: 'There is no reply', retry: null }, ({ signal }) => converse(field.value, signal));
}

/** Shows the finished turns alone, and drops a reply that is under way. */
function showMessages(): void {
  status.cancel();
  setReplying(false);
  turns.replaceChildren(...messages.map(({ role, content }) => create('li', role, content)));
}

onSubmit('chat', send);
field.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  field.form?.requestSubmit();
});
onClick('stop', () => void worker?.call('stop'));
onClick('restart', () => {
  void worker?.call('stop');
  messages = [];
  showMessages();
});
modelPanel<Api>(MODELS.chat, (opened) => {
  worker = opened;
  showMessages();
});
