package sym

// RuneToString is the call for string(r). Its result always fits a buffer on the stack.
const RuneToString = "runtime.intstring"

// StringBufferSize is the size of the buffer that TakesStringBuffer speaks of: the runtime's tmpStringBufSize.
const StringBufferSize = 32
