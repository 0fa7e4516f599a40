-- Keeps what was typed but not sent, for each session, across restarts.

local report = require("tine.report")

local M = {}

---@class tine.Draft
---@field text string
---@field attachments tine.Attachment[]
---@field recalled? tine.Recalled

---Where the input is in the history of prompts.
---@class tine.Recalled
---@field steps integer How far back. At 0 it has the user's own draft.
---@field original string The prompt there.
---@field typed table<integer, string> What was typed at the other places, by their steps.

local folder = vim.fs.joinpath(vim.fn.stdpath("state"), "tine", "drafts")

---@param key string
---@return string
local function path(key)
  return vim.fs.joinpath(folder, vim.fn.sha256(key) .. ".json")
end

---@return tine.Draft
function M.empty()
  return { text = "", attachments = {} }
end

---What was typed at other places of the history.
---@param draft tine.Draft
---@return string
function M.set_aside(draft)
  local texts = {}
  for _, text in vim.spairs(draft.recalled and draft.recalled.typed or {}) do
    table.insert(texts, text)
  end
  return table.concat(texts, "\n")
end

---@param draft tine.Draft
---@return tine.Draft
local function unsent(draft)
  local texts = vim.tbl_filter(function(text)
    return text ~= "" and not (draft.recalled and text == draft.recalled.original)
  end, { M.set_aside(draft), draft.text })
  return { text = table.concat(texts, "\n"), attachments = draft.attachments }
end

---@param key string
---@return tine.Draft
function M.load(key)
  if not vim.uv.fs_stat(path(key)) then
    return M.empty()
  end
  local read, draft = pcall(function()
    local stored = vim.json.decode(vim.fn.readfile(path(key))[1])
    return { text = stored.text .. "", attachments = vim.list_slice(stored.attachments) }
  end)
  if not read then
    report.warn(("The draft in %s cannot be read: %s"):format(path(key), draft))
  end
  return read and draft or M.empty()
end

---@param key string
---@param draft tine.Draft
function M.save(key, draft)
  draft = unsent(draft)
  if draft.text == "" and #draft.attachments == 0 then
    vim.fn.delete(path(key))
    return
  end
  local saved, problem = pcall(function()
    vim.fn.mkdir(folder, "p", "0700")
    vim.fn.writefile({ vim.json.encode(draft) }, path(key))
  end)
  if not saved then
    report.warn(("The draft cannot be saved in %s: %s"):format(folder, problem))
  end
end

return M
