-- Assertions that wait, since everything in a story happens in other processes.

local M = {}

M.TIMEOUT_MS = 30000
local SHOWN_BYTES = 1000

local function wait(observe, holds, wanted)
  -- On Neovim 0.11, a `vim.wait` whose callback makes requests can far outlast its limit.
  local deadline, last = vim.uv.hrtime() + M.TIMEOUT_MS * 1e6, observe()
  while not holds(last) and vim.uv.hrtime() < deadline do
    vim.wait(20)
    last = observe()
  end
  if not holds(last) then
    error(
      ("expected %s, but saw %s"):format(wanted, type(last) == "string" and last:sub(-SHOWN_BYTES) or vim.inspect(last)),
      3
    )
  end
  return last
end

function M.equal(actual, wanted)
  if not vim.deep_equal(actual, wanted) then
    error(("expected %s, but saw %s"):format(vim.inspect(wanted), vim.inspect(actual)), 2)
  end
end

function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in %s"):format(part, text:sub(-SHOWN_BYTES)), 2)
  end
end

function M.lacks(text, part)
  if text:find(part, 1, true) then
    error(("expected no %q in %s"):format(part, text:sub(-SHOWN_BYTES)), 2)
  end
end

function M.eventually(observe, wanted)
  return wait(observe, function(value)
    return vim.deep_equal(value, wanted)
  end, vim.inspect(wanted))
end

function M.eventually_contains(observe, part)
  return wait(observe, function(text)
    return text:find(part, 1, true) ~= nil
  end, ("%q"):format(part))
end

function M.eventually_lacks(observe, part)
  return wait(observe, function(text)
    return not text:find(part, 1, true)
  end, ("no %q"):format(part))
end

return M
