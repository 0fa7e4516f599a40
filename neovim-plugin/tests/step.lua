-- Steps for the scripted model, in the format of the repository's tests/README.md.

local M = {}

function M.say(text, more)
  return vim.tbl_extend("error", { say = text }, more or {})
end

function M.call(name, input, more)
  return vim.tbl_extend("error", { calls = { { name = name, input = input } } }, more or {})
end

function M.bash(command, more)
  return M.call("Bash", { command = command }, more)
end

function M.read(path, more)
  return M.call("Read", { file_path = path }, more)
end

function M.write(path, content, more)
  return M.call("Write", { file_path = path, content = content }, more)
end

function M.edit(path, old, new, more)
  return M.call("Edit", { file_path = path, old_string = old, new_string = new }, more)
end

---Text of `count` lines, each the word and its number.
function M.numbered(word, count)
  local lines = {}
  for number = 1, count do
    lines[number] = word .. " " .. number .. "\n"
  end
  return table.concat(lines)
end

return M
