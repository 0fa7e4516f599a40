-- The keys that a file has while it shows hunks. A key that the user or another plugin has mapped is left alone.

local config = require("tine.config")

local M = {}

---By subcommand, which is also the name in `vim.g.tine.review_keys`.
local DEFAULTS = {
  keep = "<LocalLeader>k",
  revert = "<LocalLeader>r",
  comment = "<LocalLeader>c",
  ["keep-all"] = "<LocalLeader>K",
  ["next-change"] = "]h",
  ["previous-change"] = "[h",
}

---@type table<integer, { subcommand: string, key: string }[]> By buffer.
local mapped = {}

---@param buf integer
function M.map(buf)
  if mapped[buf] then
    return
  end
  mapped[buf] = {}
  for subcommand, default in pairs(DEFAULTS) do
    local chosen = config.get("review_keys")[subcommand]
    for _, key in ipairs(vim.iter({ chosen == nil and default or chosen or {} }):flatten():totable()) do
      local is_free = vim.api.nvim_buf_call(buf, function()
        return vim.fn.maparg(key, "n") == ""
      end)
      if is_free then
        vim.keymap.set("n", key, "<Cmd>Tine " .. subcommand .. "<CR>", { buffer = buf, desc = "Tine " .. subcommand })
        table.insert(mapped[buf], { subcommand = subcommand, key = key })
      end
    end
  end
end

---@param buf integer
function M.unmap(buf)
  for _, mapping in ipairs(mapped[buf] or {}) do
    -- Unloading a buffer takes its keys with it.
    pcall(vim.keymap.del, "n", mapping.key, { buffer = buf })
  end
  mapped[buf] = nil
end

---How to run a subcommand in this buffer, as chunks of virtual text.
---@param buf integer
---@param subcommand string
---@param word string
---@return string[][]
function M.hint(buf, subcommand, word)
  local mapping = vim.iter(mapped[buf] or {}):find(function(candidate)
    return candidate.subcommand == subcommand
  end)
  if not mapping then
    return { { "  :Tine " .. subcommand, "TineKey" } }
  end
  return { { "  " .. vim.fn.keytrans(vim.keycode(mapping.key)), "TineKey" }, { " " .. word, "TineDim" } }
end

return M
