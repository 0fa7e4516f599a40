-- The buffer that prompts are typed in: its draft, attachments, hint, history and height.

local layout = require("tine.pane.layout")
local text = require("tine.text")
local window = require("tine.view.window")

---@class tine.Input
---@field view tine.View
---@field buf integer
---@field win integer
local Input = {}
Input.__index = Input

local MAX_HEIGHT = 10
local namespace = vim.api.nvim_create_namespace("tine.input")

---@param view tine.View
---@param buf integer
---@param win integer
---@return tine.Input
function Input.new(view, buf, win)
  local self = setmetatable({ view = view, buf = buf, win = win }, Input)
  vim.api.nvim_win_call(win, function()
    vim.bo[buf].filetype = "tine-input"
  end)
  window.plain(win, { statuscolumn = " ", statusline = " ", winbar = "" })
  require("tine.pane.completion").attach(view.pane, buf)
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      view.pane.draft.text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n")
      vim.schedule(function()
        if view:whole() then
          self:decorate()
        end
      end)
    end,
  })
  return self
end

function Input:show_draft()
  local lines = text.lines(self.view.pane.draft.text)
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(self.buf, 0, -1, false)) then
    vim.api.nvim_buf_set_lines(self.buf, 0, -1, false, lines)
    vim.api.nvim_win_set_cursor(self.win, { #lines, #lines[#lines] })
  end
  self:decorate()
end

function Input:focus()
  vim.api.nvim_set_current_win(self.win)
  if vim.fn.mode() ~= "i" then
    vim.api.nvim_win_set_cursor(self.win, { vim.api.nvim_buf_line_count(self.buf), 0 })
  end
  vim.cmd("startinsert!")
end

---@param attachment tine.Attachment
---@return string
local function chip(attachment)
  if attachment.type ~= "file" then
    return attachment.label or "image"
  end
  local lines = attachment.startLine and (":%d-%d"):format(attachment.startLine, attachment.endLine) or ""
  return vim.fn.fnamemodify(attachment.path, ":~:.") .. lines
end

---@param pane tine.Pane
---@return string
local function hint(pane)
  local session = pane.session
  local keys = require("tine.pane.keys")
  local function offer(action, words)
    local name = keys.name("input", action)
    return name and name .. " " .. words or ""
  end
  if pane.view and require("tine.pane.actions").shown_approval(pane) then
    return offer("send", "goes to the question above")
  elseif session and session.status == "running" then
    return "Type to queue a prompt · " .. offer("stop", "stops")
  elseif session and session.info.resumeTurn then
    return offer("send", "continues the turn")
  end
  return "Ask, /command or @file · " .. offer("help", "keys")
end

function Input:decorate()
  local pane = self.view.pane
  vim.api.nvim_buf_clear_namespace(self.buf, namespace, 0, -1)
  if pane.draft.text == "" then
    local chunks = { { hint(pane), "TineDim" } }
    vim.api.nvim_buf_set_extmark(self.buf, namespace, 0, 0, { virt_text = chunks, virt_text_pos = "overlay" })
  end
  local labels = vim.list_extend({ require("tine.cursor").chip(pane.draft) }, vim.tbl_map(chip, pane.draft.attachments))
  local chips = table.concat(labels, "  + ")
  local bar = chips ~= "" and " %#TineKey#+ " .. text.literal(chips) or ""
  local strip = require("tine.review.strip").draw(pane.session, self.buf, self.win)
  local typed = vim.api.nvim_win_text_height(self.win, {}).all - strip
  local lines = math.min(typed, MAX_HEIGHT, math.floor(vim.o.lines / 3))
  local height = strip + math.max(layout.MIN_INPUT_HEIGHT, lines + (bar ~= "" and 1 or 0))
  if height ~= self.view.input_height then
    self.view:fit_input(height)
  end
  if vim.api.nvim_get_option_value("winbar", { win = self.win, scope = "local" }) ~= bar then
    window.set(self.win, { winbar = bar })
  end
  if strip > 0 then
    require("tine.review.marks").reveal_top(self.win)
  end
end

---Steps through the session's prompts. Whatever is typed at a place is still there on coming back.
---@param by integer 1 for an older one.
function Input:recall(by)
  local pane = self.view.pane
  local prompts = vim.tbl_filter(function(item)
    return item.kind == "prompt"
  end, pane.session and pane.session.items or {})
  local place = pane.draft.recalled or { steps = 0, original = "", typed = {} }
  local steps = place.steps + by
  if steps < 0 or steps > #prompts then
    return
  end
  local typed = place.typed
  if pane.draft.text ~= place.original and pane.draft.text ~= "" then
    typed[place.steps] = pane.draft.text
  end
  local original = steps > 0 and prompts[#prompts - steps + 1].text or ""
  local there = typed[steps] or original
  typed[steps] = nil
  pane:set_draft({
    text = there,
    attachments = pane.draft.attachments,
    recalled = { steps = steps, original = original, typed = typed },
  })
end

return Input
