# The assembler reads these, so the compiler's dependency lists miss them.
$(BUILD)/server/embedded.o: openapi.yaml docs/samples/rocket.jpg $(wildcard server/playground/*)
