package sym

// SplitTypeArgs returns each type argument in a symbol, or in the name of a type.
func SplitTypeArgs(symbol string) (args []string) {
	for lists := TypeArgs(symbol); lists != ""; {
		size := TypeArgsLen(lists)
		depth, start, quoted := 0, 1, false
		for i := 1; i < size; i++ {
			switch c := lists[i]; {
			case quoted && c == '\\':
				i++
			case c == '"':
				quoted = !quoted
			case quoted:
			case depth == 0 && (c == ',' || i == size-1):
				args, start = append(args, lists[start:i]), i+1
			case c == '[' || c == '(' || c == '{':
				depth++
			case c == ']' || c == ')' || c == '}':
				depth--
			}
		}
		lists = lists[size:]
	}
	return args
}
