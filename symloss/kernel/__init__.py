"""The trusted code: nothing else can say proved or refuted."""
