import { run } from '../../../src/run.js';

export async function GET(request) {
  return Response.json(await run(`http://${request.headers.get('host')}/`));
}
