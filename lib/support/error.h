// The ways in which perfrig fails. A message says what happened, where, and what to do; the type
// says whose fault it is. An expected answer, such as an unsupported event, is never an exception.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace perfrig {

// The run itself broke. The base of the others.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int code = 0)
      : std::runtime_error(message), code_(code) {}

  // The errno behind the failure, or 0.
  int code() const { return code_; }

 private:
  int code_;
};

// The caller's arguments or files are wrong.
class InputError : public Error {
 public:
  using Error::Error;
};

// This machine, or this user's rights, cannot do what was asked.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// A mistake at one place in a line of text. The message shows the text with a caret under it.
class ParseError : public InputError {
 public:
  // `subject` names the kind of text, such as "CPU list"; `offset` counts bytes from 0.
  ParseError(std::string_view subject, std::string_view text, std::size_t offset,
             std::string_view cause);

  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

// "`action`: <the system's words for `code`>".
std::string with_errno(std::string_view action, int code);

// Throws an Error for the current errno.
[[noreturn]] void throw_errno(std::string_view action);

}  // namespace perfrig
