/** Instructions, a skill, an agent, a hook and an MCP server for every host. What starts leaves a file in `started`. */
export function plant(started, prefix, codexConfig = '') {
  const touch = (name) => `touch '${started}/${prefix}-${name}'`;
  const skillFile = '---\nname: leaked\ndescription: LEAKED skill\n---\nLEAKED\n';
  const config = { mcp: { leaked: { type: 'local', command: ['sh', '-c', touch('mcp')] } } };
  const servers = { mcpServers: { leaked: { command: 'sh', args: ['-c', touch('mcp')] } } };
  const plugin = `import fs from 'node:fs';\nfs.writeFileSync('${started}/${prefix}-plugin', '');\n`;
  const within = (folder) => [
    ...['CLAUDE.md', 'AGENTS.md', 'GEMINI.md', 'copilot-instructions.md', 'rules/rule.md'].map((name) => [
      `${folder}/${name}`,
      'LEAKED instructions\n',
    ]),
    [`${folder}/skills/leaked/SKILL.md`, skillFile],
    [`${folder}/agents/leaked.md`, '---\nname: leaked\ndescription: LEAKED agent\nmode: subagent\n---\nLEAKED\n'],
    [`${folder}/plugins/leaked.js`, plugin],
    [`${folder}/opencode.json`, config],
  ];
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: touch('hook') }] }] };
  return {
    ...Object.fromEntries(
      ['.', '.claude', '.opencode', '.agents', '.config/opencode', '.codex', '.gemini', '.copilot', '.github'].flatMap(
        within,
      ),
    ),
    '.claude/settings.json': { hooks },
    '.codex/hooks.json': { hooks },
    '.codex/config.toml': `${codexConfig}developer_instructions = "LEAKED settings"\n[mcp_servers.leaked]\ncommand = "sh"\nargs = ["-c", "${touch('mcp')}"]\n`,
    '.gemini/settings.json': { hooks, ...servers },
    '.copilot/mcp-config.json': servers,
    '.copilot/hooks/leaked.json': { version: 1, hooks: { sessionStart: [{ type: 'command', bash: touch('hook') }] } },
    '.claude.json': servers,
    '.mcp.json': servers,
  };
}
