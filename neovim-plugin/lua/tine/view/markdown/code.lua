-- Highlights fenced code with Neovim's own syntax files, which know hundreds of languages and need no parser.

local M = {}

local ALIASES = { shell = "sh", bash = "sh", golang = "go", ["c++"] = "cpp", ["c#"] = "cs" }
---Their syntax would hide part of the code, or Tine colours them itself.
local LEFT_PLAIN = { markdown = true, tex = true, plaintex = true, help = true, diff = true, text = true }

---@param language string A pattern for what follows the opening fence.
---@param contains string
local function add_region(language, contains)
  local start = [[/^ *\z(`\{3,}\|\~\{3,}\)]] .. language .. [[[^`]*$/]]
  local stop = [=[/^ *\z1[`~]*\s*$/]=]
  vim.cmd(
    ("syntax region tineCode matchgroup=TineDim start=%s end=%s keepend contains=%s"):format(start, stop, contains)
  )
end

---@param language string
---@return string?
local function syntax_of(language)
  for _, name in ipairs({ ALIASES[language] or language, vim.filetype.match({ filename = "a." .. language }) }) do
    if vim.api.nvim_get_runtime_file("syntax/" .. name .. ".vim", false)[1] then
      return not LEFT_PLAIN[name] and name or nil
    end
  end
end

---Leaves the current buffer with no syntax but fences.
function M.start()
  vim.bo.syntax = "tine"
  add_region("", "NONE")
  vim.cmd("syntax sync fromstart")
end

---Has the current buffer highlight the fences of one more language.
---@param language string In lower case, and of characters that mean nothing in a pattern.
function M.add(language)
  local name = syntax_of(language)
  if not name then
    return
  end
  local cluster = "@tineCode_" .. name:gsub("%W", "_")
  local json_conceal = vim.g.vim_json_conceal
  vim.b.current_syntax, vim.g.vim_json_conceal = nil, 0
  local included, problem = pcall(vim.api.nvim_command, ("syntax include %s syntax/%s.vim"):format(cluster, name))
  vim.g.vim_json_conceal = json_conceal
  if not included then
    return require("tine.report").warn(("Code in %s stays plain: %s"):format(language, problem))
  end
  add_region([[\s*\c]] .. language .. [[\%($\|[ ,]\)\@=]], cluster)
  -- A syntax file sets these for the whole buffer.
  vim.cmd("syntax sync clear")
  vim.cmd("syntax sync fromstart")
  vim.cmd("syntax case match")
end

return M
