declare module 'virtual:trialbook/settings' {
  const settings: import('../runner/site/settings.ts').SiteSettings;
  export default settings;
}
