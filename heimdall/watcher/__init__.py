"""One small process for each user, which follows agents' tool calls: it holds their reservations and learns peaks."""
