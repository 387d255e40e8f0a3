#!/usr/bin/env bats
# The manual against the source.

@test "docs/messages.md has the product's messages, and no others" {
    "$BATS_TEST_DIRNAME/check_messages"
}
