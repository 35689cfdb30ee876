"""One module for each agent host, behind `Host`; and judging the hosts' tool calls."""
