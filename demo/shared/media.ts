export const CAPTURE_ADVICE = 'It needs your permission, and a page on HTTPS or localhost.';

/** The camera or the microphone, until `signal` aborts. */
export async function openStream(constraints: MediaStreamConstraints, signal: AbortSignal): Promise<MediaStream> {
  const stream = await navigator.mediaDevices.getUserMedia(constraints);
  const stop = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  signal.addEventListener('abort', stop);
  // The user may have moved on while the browser asked for permission.
  if (signal.aborted) stop();
  signal.throwIfAborted();
  return stream;
}
