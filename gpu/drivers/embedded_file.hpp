#pragma once

/// Defines `symbol` as the bytes of a file that the build made, with a zero byte after them.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is being declared.
#define V2XAUTH_EMBED_FILE(symbol, path) \
  asm(".pushsection .rodata\n"           \
      ".balign 64\n" #symbol             \
      ":\n"                              \
      ".incbin \"" path                  \
      "\"\n"                             \
      ".byte 0\n"                        \
      ".popsection");                    \
  extern "C" __attribute__((visibility("hidden"))) const char symbol[]
// NOLINTEND(bugprone-macro-parentheses)
