import './styles/theme.css';
import './styles/parts.css';
import './styles/shell.css';
import './styles/pages.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { queries } from './api.ts';
import { useHashPath, useHashSearch } from './location.ts';
import { Shell } from './shell.tsx';

createRoot(document.getElementById('app') as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router hook={useHashPath} searchHook={useHashSearch} hrefs={(href) => `#${href}`}>
      <Shell />
    </Router>
  </QueryClientProvider>,
);
