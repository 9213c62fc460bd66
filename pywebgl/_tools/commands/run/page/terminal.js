// The host's standard streams and Ctrl+C.
import { callHost, joined } from "./link.js";

const TICK_MILLISECONDS = 100;
// A call takes milliseconds. So a write is sent at once only while there is credit, which pauses between
// writes earn, and a flood of output waits for the next tick.
const [MOST_CREDIT, MILLISECONDS_PER_CREDIT] = [20, 20];
const MOST_WAITING_BYTES = 1 << 20;
const SIGINT = 2;

let waiting = []; // [stream number, pieces], in the order written
let [waitingBytes, credit, lastWrite, lastTick] = [0, 0, 0, 0];
const failures = {}; // by stream number, such as a closed pipe's

export function flush() {
  const batches = waiting;
  [waiting, waitingBytes] = [[], 0];
  for (const [number, pieces] of batches) {
    try {
      callHost(["terminal.write", number], joined(pieces));
    } catch (error) {
      failures[number] = error;
    }
  }
}

function write(number, bytes) {
  if (waiting.at(-1)?.[0] !== number) waiting.push([number, []]);
  waiting.at(-1)[1].push(bytes.slice());
  waitingBytes += bytes.length;
  credit = Math.min(MOST_CREDIT, credit + (Date.now() - lastWrite) / MILLISECONDS_PER_CREDIT);
  if (credit >= 1 || waitingBytes > MOST_WAITING_BYTES) {
    credit = Math.max(0, credit - 1);
    flush();
  }
  lastWrite = Date.now();
  if (failures[number]) throw failures[number];
  return bytes.length;
}

export function printLine(number, ...values) {
  if (!failures[number]) write(number, new TextEncoder().encode(`${values.map(String).join(" ")}\n`));
}

let unread = new Uint8Array();
function read(buffer) {
  flush();
  lastTick = 0; // if Ctrl+C ends the wait, Python looks for it at once
  if (!unread.length) unread = callHost(["terminal.read", buffer.length]);
  const bytes = unread.subarray(0, buffer.length);
  buffer.set(bytes);
  unread = unread.subarray(bytes.length);
  return bytes.length;
}

// Whether Ctrl+C has been pressed. It asks the host once per tick at most.
function tick() {
  if (Date.now() - lastTick < TICK_MILLISECONDS) return false;
  flush();
  const interrupted = callHost(["terminal.take_interrupt"]);
  lastTick = Date.now();
  return interrupted;
}

export function useHostStreams(pyodide, terminals) {
  pyodide.setStdin({ read, isatty: terminals[0] });
  pyodide.setStdout({ write: (bytes) => write(1, bytes), isatty: terminals[1] });
  pyodide.setStderr({ write: (bytes) => write(2, bytes), isatty: terminals[2] });
}

// Running Python keeps reading item 0 of its interrupt buffer. While it waits, a timer calls `onInterrupt`.
export function watchForInterrupts(pyodide, onInterrupt) {
  tick();
  pyodide.setInterruptBuffer({
    get 0() {
      return tick() ? SIGINT : 0;
    },
    set 0(_) {},
  });
  const timer = setInterval(() => tick() && onInterrupt(), TICK_MILLISECONDS);
  return () => clearInterval(timer);
}
