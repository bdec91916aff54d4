--- `:checkhealth gpulint`.
local M = {}

local TIMEOUT_MS = 60000

---@param program string
---@param argument string
---@return vim.SystemCompleted
local function run(program, argument)
  return vim
    .system({ program, argument }, { text = true, env = { NO_COLOR = '1' } })
    :wait(TIMEOUT_MS)
end

---@param program string
---@return boolean
local function check_program(program)
  if vim.fn.executable(program) == 0 then
    vim.health.error(('`%s` was not found'):format(program), {
      'Install gpulint and put it on PATH, or name it:',
      "vim.lsp.config('gpulint', { cmd = { '/path/to/gpulint', 'server' } })",
    })
    return false
  end
  local version = run(program, '--version')
  if version.code ~= 0 then
    vim.health.error(('`%s --version` failed: %s'):format(program, version.stderr))
    return false
  end
  vim.health.ok(('%s (%s)'):format(vim.trim(version.stdout), vim.fn.exepath(program)))
  return true
end

local function check_setup()
  if not vim.lsp.is_enabled or vim.lsp.is_enabled('gpulint') then
    local running = #vim.lsp.get_clients({ name = 'gpulint' })
    vim.health.ok(('servers running: %d'):format(running))
  else
    vim.health.warn('the server is not enabled', "Add vim.lsp.enable('gpulint') to init.lua")
  end
  local filetype = vim.filetype.match({ filename = 'kernel.cl' })
  if filetype == 'opencl' then
    vim.health.ok('.cl files are OpenCL C')
  else
    vim.health.warn(('.cl files are taken for %s'):format(filetype), 'Load this plugin at start-up')
  end
end

function M.check()
  vim.health.start('gpulint')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('gpulint needs Neovim 0.11 or later')
    return
  end
  local program = require('gpulint').program()
  local runs = check_program(program)
  check_setup()
  if runs then
    vim.health.start('Compilers and drivers')
    local doctor = run(program, 'doctor')
    local report = doctor.code == 0 and vim.health.info or vim.health.warn
    report(vim.trim((doctor.stdout or '') .. (doctor.stderr or '')))
  end
end

return M
