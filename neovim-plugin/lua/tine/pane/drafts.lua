-- Keeps what was typed but not sent, for each session, across restarts.

local report = require("tine.report")

local M = {}

---@class tine.Draft
---@field text string
---@field attachments tine.Attachment[]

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
