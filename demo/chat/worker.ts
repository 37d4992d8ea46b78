import type { Message, Piece } from 'flattensor/llm';

import { modelSlot } from '../models/slot.js';
import { serve } from '../shared/remote.js';
import { loadChatModel } from './source.js';

export interface Reply {
  text: string;
  tokens: number;
  /** Leaves out the first token, whose time goes to reading the prompt. */
  tokensPerSecond: number;
  /** Missing until the end, and if the reply was stopped. */
  finishReason?: Piece['finishReason'];
}

/** A small model writes faster than a page can lay its text out. */
const REPORT_MS = 40;

const { open, model } = modelSlot(loadChatModel);
let replying = new AbortController();

const api = {
  open,

  /** Reports the whole reply so far as it grows. */
  async reply(
    { messages, ...settings }: { messages: Message[]; temperature: number; maxTokens: number },
    report: (reply: Reply) => void,
  ) {
    const { signal } = (replying = new AbortController());
    const reply: Reply = { text: '', tokens: 0, tokensPerSecond: 0 };
    let [firstTokenTime, reportTime] = [0, 0];
    try {
      for await (const { text, finishReason } of model().generate(messages, { ...settings, signal })) {
        const now = performance.now();
        if (++reply.tokens === 1) firstTokenTime = now;
        const tokensPerSecond = ((reply.tokens - 1) * 1000) / (now - firstTokenTime || 1);
        Object.assign(reply, { text: reply.text + text, tokensPerSecond, finishReason });
        if (now - reportTime < REPORT_MS) continue;
        reportTime = now;
        report(reply);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    report(reply);
  },

  stop() {
    replying.abort();
  },
};

export type Api = typeof api;
serve(api);
