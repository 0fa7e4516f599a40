-- Reviewing the session's changes in place: asks the server what is left, and has it drawn in the files and the pane.

local buffers = require("tine.buffers")
local server = require("tine.server")

local M = {}

---Gathers keystrokes, and the files of one command, into one request.
local PAUSE_MS = 50

---@type { session_id: string, review: tine.Review }?
local latest
---Set until the answer is drawn, so that only one request is under way.
local asking = false
---Something has changed since the last request was sent.
local outdated = false

---@param session? tine.Session
---@return tine.Review?
function M.of(session)
  return session and latest and latest.session_id == session.id and latest.review or nil
end

---A file in diff mode is left out, since virtual lines would put the two sides out of step.
---@return table<string, integer> The buffers of the files in this tab page, by path.
local function on_screen()
  local shown = {}
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local buf = vim.api.nvim_win_get_buf(win)
    if buffers.is_file(buf) and not vim.wo[win].diff then
      shown[vim.api.nvim_buf_get_name(buf)] = buf
    end
  end
  return shown
end

local function ask()
  local pane = require("tine.pane").current()
  local session, shown = pane.session, on_screen()
  ---@param review? tine.Review
  local function draw(review)
    local before = latest
    latest = session and review and { session_id = session.id, review = review }
    asking = false
    if outdated then
      M.refresh()
    end
    if before or latest then
      require("tine.review.marks").draw(shown, review and review.marks or {})
    end
    if not vim.deep_equal(before, latest) then
      pane:redraw()
    end
  end
  outdated = false
  if not session or not server.client() then
    return draw(nil)
  end
  server.request("tine/review", { sessionId = session.id, paths = vim.tbl_keys(shown) }, draw, function()
    -- If the session cannot be read, its pane says so already.
    draw(nil)
  end)
end

function M.refresh()
  outdated = true
  if not asking then
    asking = true
    vim.defer_fn(ask, PAUSE_MS)
  end
end

---Keeps the review current while this server runs.
---@param client vim.lsp.Client
function M.follow(client)
  local group = vim.api.nvim_create_augroup("tine.review", {})
  local function refresh()
    M.refresh()
  end
  vim.api.nvim_create_autocmd({ "BufWinEnter", "TabEnter", "FocusGained", "ShellCmdPost" }, {
    group = group,
    callback = refresh,
  })
  vim.api.nvim_create_autocmd("User", { group = group, pattern = "TineChanged", callback = refresh })
  vim.api.nvim_create_autocmd("OptionSet", { group = group, pattern = "diff", callback = refresh })
  -- By then the server knows of the typing.
  vim.api.nvim_create_autocmd("LspNotify", {
    group = group,
    callback = function(event)
      if event.data.client_id == client.id and vim.startswith(event.data.method, "textDocument/") then
        M.refresh()
      end
    end,
  })
  vim.api.nvim_create_autocmd("LspAttach", {
    group = group,
    callback = function(event)
      if event.data.client_id == client.id then
        require("tine.review.hover").attach(event.buf)
      end
    end,
  })
end

return M
