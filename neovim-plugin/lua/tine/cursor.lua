-- Where the user is: the cursor that goes with a prompt, and the terminal that `@terminal` means.

local buffers = require("tine.buffers")
local server = require("tine.server")

local M = {}

local REST_MS = 100
local TERMINAL_LINES = 200

---@type integer? The window with a file that the user was last in, and the terminal buffer.
local last_window, last_terminal
---@type string? The file for which the user has removed the chip.
local removed
---@type string? The label that the server gave for the cursor.
local label
local timer = assert(vim.uv.new_timer())

---@param win? integer
---@return boolean
local function shows_file(win)
  return win ~= nil and vim.api.nvim_win_is_valid(win) and buffers.is_file(vim.api.nvim_win_get_buf(win))
end

---@return integer?
local function file_window()
  local here = vim.api.nvim_tabpage_list_wins(0)
  local candidates = { vim.api.nvim_get_current_win(), last_window or -1, vim.fn.win_getid(vim.fn.winnr("#")) }
  last_window = vim.iter(vim.list_extend(candidates, here)):find(shows_file)
  return last_window
end

---The cursor in the file that the user was last in, unless they have removed its chip.
---@return tine.Attachment?
function M.attachment()
  local win = file_window()
  local path = win and vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win))
  if path ~= removed then
    removed = nil
    return win and { type = "cursor", path = path, line = vim.api.nvim_win_get_cursor(win)[1] }
  end
end

---@param attachment tine.Attachment
---@return boolean
local function names_lines(attachment)
  return attachment.startLine ~= nil
end

---Adds the cursor to a prompt's attachments, unless those say already which lines are meant.
---@param draft tine.Draft
---@return tine.Attachment[]
function M.with_cursor(draft)
  local is_wanted = not vim.iter(draft.attachments):any(names_lines)
  return vim.list_extend({ is_wanted and M.attachment() or nil }, draft.attachments)
end

---@param draft tine.Draft
---@return string?
function M.chip(draft)
  return not removed and not vim.iter(draft.attachments):any(names_lines) and label or nil
end

---Keeps the cursor out of prompts until the user goes to another file.
function M.remove()
  local attachment = M.attachment()
  removed = attachment and attachment.path or removed
end

---Asks for the chip's label once the cursor has come to rest, and draws it.
---@param pane tine.Pane
function M.refresh(pane)
  local function show(new)
    label = new
    if pane.view and pane.view:whole() then
      pane.view.input:decorate()
    end
  end
  local function hide()
    show(nil)
  end
  local function ask()
    local place = M.attachment()
    if not place or not server.client() then
      return hide()
    end
    local session_id = pane.session and pane.session.id
    local params = { sessionId = session_id, workspace = vim.fn.getcwd(), path = place.path, line = place.line }
    server.request("tine/cursor", params, function(chip)
      show(chip.label)
    end, hide)
  end
  -- This remembers the window now, while the user is still in it.
  file_window()
  timer:start(REST_MS, 0, vim.schedule_wrap(ask))
end

---@param buf? integer
---@return boolean
local function is_terminal(buf)
  return buf ~= nil and vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == "terminal"
end

---`tine/terminal`: the last lines of the terminal that the user was last in.
---@return tine.TerminalOutput
function M.terminal()
  local buf = is_terminal(last_terminal) and last_terminal or vim.iter(vim.api.nvim_list_bufs()):rfind(is_terminal)
  if not buf then
    return vim.empty_dict()
  end
  local lines = vim.split(vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n")), "\n")
  return { text = table.concat(lines, "\n", math.max(1, #lines - TERMINAL_LINES + 1)) }
end

vim.api.nvim_create_autocmd({ "BufLeave", "WinLeave" }, {
  group = vim.api.nvim_create_augroup("tine.cursor", {}),
  callback = function(event)
    last_terminal = is_terminal(event.buf) and event.buf or last_terminal
    file_window()
  end,
})

return M
