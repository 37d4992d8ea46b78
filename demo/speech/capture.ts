// An audio worklet that sends the microphone's samples to the page, in blocks of the length that it is given.
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: new (options: never) => AudioWorkletProcessor): void;

class Capture extends AudioWorkletProcessor {
  readonly #block: Float32Array;
  #filled = 0;

  constructor({ processorOptions }: { processorOptions: { length: number } }) {
    super();
    this.#block = new Float32Array(processorOptions.length);
  }

  process(inputs: Float32Array[][]): boolean {
    for (const sample of inputs[0]?.[0] ?? []) {
      this.#block[this.#filled++] = sample;
      this.#filled %= this.#block.length;
      if (this.#filled === 0) this.port.postMessage(this.#block);
    }
    return true;
  }
}

registerProcessor('capture', Capture);
