package dialect

// The Claude Agent SDK, through OpenInference. It has no spans for model calls:
// the query's span holds their totals.
func init() {
	register(Dialect{
		Name:  "claude-agent-sdk",
		Layer: LayerFramework,
		Advice: Advice{
			Content: openInferenceAdvice.Content,
			Session: "pass resume=SESSION_ID in ClaudeAgentOptions to carry a session on",
			Usage:   "read each query to its ResultMessage, which holds the totals",
		},
		Recognises: func(s *Span) bool { return s.fromOpenInference("claude_agent_sdk", "claude-agent-sdk") },
		Read: func(s *Span) {
			// The prompt's count is the API's own, which leaves the cache out.
			if usage := openInferenceCounts(s); usage.Input != nil {
				usage.Input = sum(usage.Input, usage.CacheRead, usage.CacheWrite)
				s.Facts.Usage = usage
			}
		},
	})
}
