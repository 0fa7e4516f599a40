-- Asks the user for a piece of text.

local text = require("tine.text")
local window = require("tine.view.window")

local M = {}

local SPARE_LINES = 5

---A field of several lines, which stays open while the user goes to other windows.
---@class tine.OpenField
---@field asked tine.Field
---@field take fun(): string? Closes it as if cancelled and gives its text, unless it is closed already.

---@param field tine.Field
---@param on_text fun(text?: string)
---@return tine.OpenField
local function edit(field, on_text)
  local buf = window.scratch("field")
  local lines = text.lines(field.value)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  local area = window.centre(100, #lines + math.floor(#field.value / 100) + SPARE_LINES)
  local win = window.overlay(buf, window.frame(area, field.title, "In Normal mode: Enter accept · q cancel"))
  vim.bo[buf].filetype = "markdown"
  window.plain(win)
  -- One Esc too many would throw away what was typed.
  vim.keymap.del("n", "<Esc>", { buffer = buf })
  local function typed()
    return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n")
  end
  local accepted
  window.map(buf, {
    ["<CR>"] = function()
      accepted = typed()
      window.close(win)
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      on_text(accepted)
    end),
  })
  local function take()
    if vim.api.nvim_buf_is_loaded(buf) then
      local taken = typed()
      window.close(win)
      return taken
    end
  end
  return { asked = field, take = take }
end

---Puts an edit that the server refused in the input, so that it is not lost.
---@param field? tine.Field
---@param typed? string
function M.give_back(field, typed)
  if field and field.multiline and typed and typed ~= field.value then
    require("tine.pane").current():add_to_draft({ text = typed, attachments = {} })
  end
end

---@param field tine.Field
---@param on_text fun(text?: string) Given nothing if the user cancels.
---@return tine.OpenField?
function M.ask(field, on_text)
  local prompt = text.one_line(field.title):gsub("([^?:.])$", "%1:") .. " "
  if field.multiline then
    return edit(field, on_text)
  elseif field.secret then
    -- `vim.ui.input` cannot hide text, and would keep it in the input history.
    local typed, secret = pcall(vim.fn.inputsecret, { prompt = prompt, cancelreturn = vim.NIL })
    on_text(typed and secret ~= vim.NIL and secret or nil)
  else
    vim.ui.input({ prompt = prompt, default = field.value }, on_text)
  end
end

return M
