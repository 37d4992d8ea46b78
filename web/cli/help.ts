import { FORMATS } from '../io/registry.js';

export const HELP = `Usage:
  flattensor inspect FILE|URL [--json] [--format FORMAT] [--names A,B]
  flattensor convert IN OUT [--format FORMAT] [--from FORMAT] [--names A,B] [--dtype DTYPE]
                            [--quantize int8|int4] [--block-size N] [--drop-skipped]
  flattensor run MODEL [--inputs FILE] [--output FILE] [--profile]
  flattensor chat MODEL [--system TEXT] [--context N] [--weights int8|int4]
                        [--temperature T] [--seed N] [--max-tokens N] [--threads N]
  flattensor serve MODEL [--name NAME] [--host HOST] [--port N] [--cors ORIGIN]
                         [--max-bytes N] [--max-queue N] [--threads N]

inspect lists the tensors and metadata of a file. convert writes them in another
format, one tensor at a time. run runs an ONNX model and summarises its outputs.
chat talks with a language model, a GGUF file or a Hub folder, a line at a time.
serve answers for an ONNX model, by the Open Inference Protocol and GraphPipe.
An input is a path, a URL, or - for standard input.

Options:
  --json           Print JSON in place of a table.
  --format FORMAT  For inspect, the format of the file; by default its content tells.
                   Otherwise, the format to write; by default the extension tells.
  --from FORMAT    The format of IN or --inputs; by default its content tells.
  --names A,B      Only these tensors. --name picks one whose name has a comma.
  --dtype DTYPE    Cast the numeric tensors. A float dtype leaves integer and bool
                   tensors as they are, unless there are no float ones. A value
                   out of the dtype's range is an error. It does not quantise.
  --quantize TYPE  Store the float matrices and kernels as packed int8 or int4
                   weights, in .ften. --dtype then casts only the other tensors.
  --block-size N   The weights that share a scale, a multiple of 16. By default
                   32 for int4, and up to 128 for an int8 matrix.
  --drop-skipped   Leave out the members that are no tensors, which inspect lists.
                   Without it, such a member is an error.
  --inputs FILE    The model's inputs, by name. By default they are zeros.
  --output FILE    Save the model's outputs.
  --profile        Run it again, and show the time of each kind of step.
  --system TEXT    The system message that starts the chat.
  --context N      The most tokens to remember; by default the model's own limit.
  --weights int8   Quantise float weights as they arrive; or int4.
  --temperature T  How freely tokens are chosen; 0 takes the likeliest.
  --seed N         Makes the replies repeatable.
  --max-tokens N   The most tokens in a reply.
  --name NAME      For serve, the model's name in URLs; by default its file's.
  --host HOST      Where to listen: 127.0.0.1 by default, 0.0.0.0 for all.
  --port N         8080 by default; 0 takes any that is free.
  --cors ORIGIN    Lets that origin's pages call the model; * for all.
  --max-bytes N    The longest request; by default 64 MiB.
  --max-queue N    The most requests that wait for their turn; by default 64.
  --threads N      By default one for each core, up to 4.
  -h, --help       Show this.
  -v, --version    Show the version.

Formats: ${Object.keys(FORMATS).join(', ')}
`;
